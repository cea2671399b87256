"""What to do next, worked out from a student model. Arrays in, arrays out."""
