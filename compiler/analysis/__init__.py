"""Facts about programs that several passes and checks share."""
