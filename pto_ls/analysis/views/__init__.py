"""Views into the compiler, for the editor and for `pto-ls show`; docs/views.md describes them."""
