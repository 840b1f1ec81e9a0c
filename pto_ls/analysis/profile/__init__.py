"""A profile for people: `report` ties it to the text, and the other files each write one form."""
