"""Projects run state from the log and decides what happens next. It knows no medicine."""
