//! saltscope compiles a Salt tree without Salt, and says why each value is what it is.
