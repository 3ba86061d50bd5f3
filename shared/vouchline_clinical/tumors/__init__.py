"""How oncologists write of a tumour, and what follows from what they write."""
