"""Moving a cohort up into another course, with its evidence on the items that the two share."""
