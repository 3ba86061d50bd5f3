"""A Vouchline plugin that plans the visits of a trial's participant."""
