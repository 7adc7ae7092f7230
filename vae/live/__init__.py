"""What follows the hand: scenes, frames and the web modules. It knows no host."""
