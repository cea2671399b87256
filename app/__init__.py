"""masterymap tells teachers what each student knows."""
