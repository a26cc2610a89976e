"""How settings are declared and parsed. Worlds and learners declare their own; `catalog` collects them."""
