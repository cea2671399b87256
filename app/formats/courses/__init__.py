"""Course sheets, competency frameworks and question maps."""
