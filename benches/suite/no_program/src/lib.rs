use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn program(_: TokenStream, item: TokenStream) -> TokenStream {
    item
}
