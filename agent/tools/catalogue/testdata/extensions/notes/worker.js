globalThis.edition = "first";
