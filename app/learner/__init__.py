"""The student model: derived tables, evidence filters, calibration and what to learn next."""
