"""From one picture or drawing to model input."""
