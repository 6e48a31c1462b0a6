"""What an audit found, and how it is put into words."""
