"""Image operations shared by training and inference."""
