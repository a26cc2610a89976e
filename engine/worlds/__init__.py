"""The kinds of world, each of which builds an `Mdp`. `base` has the interface and `registry` the list."""
