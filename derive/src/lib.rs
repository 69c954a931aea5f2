//! Tierra's derive macros. Use them through `tierra` or `tierra-core`.
//!
//! Generated code has to name a crate that the game depends on, so each macro exists twice:
//! `tierra-core` exports the one that names it, and `tierra` the other.

mod description;
mod system_param;

use proc_macro::TokenStream;
use proc_macro2::{Ident, Span};
use quote::quote;
use syn::DeriveInput;

use description::Role;

type Expand = fn(&DeriveInput, &proc_macro2::TokenStream) -> syn::Result<proc_macro2::TokenStream>;

/// `expand` is given the path of the hidden module that has all that generated code names.
fn derive(input: TokenStream, engine: &str, expand: Expand) -> TokenStream {
    let engine = Ident::new(engine, Span::call_site());
    let expanded = syn::parse(input).and_then(|input| expand(&input, &quote!(::#engine::__derive)));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

macro_rules! derives {
    ($($(#[$doc:meta])* $core:ident $core_fn:ident, $full:ident $full_fn:ident: $expand:expr;)*) => {$(
        $(#[$doc])*
        #[proc_macro_derive($core, attributes(tierra))]
        pub fn $core_fn(input: TokenStream) -> TokenStream {
            derive(input, "tierra_core", $expand)
        }

        $(#[$doc])*
        #[proc_macro_derive($full, attributes(tierra))]
        pub fn $full_fn(input: TokenStream) -> TokenStream {
            derive(input, "tierra", $expand)
        }
    )*};
}

derives! {
    /// Makes a type a component. If it has `Clone` and serde's two traits, `World::register` then
    /// makes it part of snapshots and saves: see the trait `Register`.
    Component component, TierraComponent tierra_component:
        |input, engine| description::expand(input, engine, Role::Component);

    /// Makes a `Clone` type an event. If it has serde's two traits, `World::register` then makes
    /// it part of snapshots and saves: see the trait `Register`.
    Event event, TierraEvent tierra_event:
        |input, engine| description::expand(input, engine, Role::Event);

    /// Lets `World::register` make a resource part of snapshots and saves: see the trait
    /// `Register`. Any type can be a resource without this.
    Resource resource, TierraResource tierra_resource:
        |input, engine| description::expand(input, engine, Role::Resource);

    /// Makes a struct whose fields are arguments of systems an argument itself. It may have one
    /// lifetime.
    SystemParam system_param, TierraSystemParam tierra_system_param: system_param::expand;
}
