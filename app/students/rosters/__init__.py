"""Class lists, which name students and declare their ids."""
