"""Training grade models, and predicting final grades with them."""
