"""The experiments of Peng, Koh, Riddle and Pfahringer, and the questions that they left open."""
