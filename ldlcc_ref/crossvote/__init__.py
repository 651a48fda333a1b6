"""Cross-vote: this project's own calibrator. Equation numbers are those of docs/crossvote.md."""
