"""The shapes that pass between the kernel and the view. The TypeScript types are generated from them."""
