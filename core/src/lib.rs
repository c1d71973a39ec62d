use proc_macro2::TokenStream;
pub fn expand(_: TokenStream, item: TokenStream) -> TokenStream {
    item
}
