"""What the layers share. Nothing here is public unless the top level exports it."""
