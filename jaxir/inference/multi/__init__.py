"""MultiTracker: camera motion, association, and when a track begins and ends."""
