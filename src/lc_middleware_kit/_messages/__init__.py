"""Reading and mending message histories."""
