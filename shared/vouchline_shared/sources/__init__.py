"""What every client of a live source needs: allowed origins, limits and retries."""
