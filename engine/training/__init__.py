"""From a world and settings to a run that can be advanced, changed and rewound."""
