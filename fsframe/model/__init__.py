"""The final model: its ensemble, its calibration and its threshold."""
