"""The pages and lessons, and the session behind them. It knows no host."""
