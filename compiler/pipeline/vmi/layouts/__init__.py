"""What a layout means (`placement`), and costs to use (`ports`) or to change (`shuffles`)."""
