"""What is to be minimised: the data, their moments and the penalties."""
