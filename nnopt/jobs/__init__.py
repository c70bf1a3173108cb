"""What a family's methods are written with: `Job`, `Method`, `Result`, and the shared stages."""
