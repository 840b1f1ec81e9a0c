"""The templates: a folder for each kind of core, and the copies that serve both."""
