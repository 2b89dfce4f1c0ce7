int mass() { return 7; }
