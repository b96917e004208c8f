"""The report of a check, the event display, and the drawing of a data flow."""
