//! The derive of system arguments: a struct does whatever the tuple of its fields does.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, GenericParam, Result};

pub fn expand(input: &DeriveInput, engine: &TokenStream) -> Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(name, "only a struct can be a system argument"));
    };
    if let Some(second) = input.generics.lifetimes().nth(1) {
        return Err(Error::new_spanned(second, "a system argument has at most one lifetime"));
    }
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let item_arguments = input.generics.params.iter().map(|parameter| match parameter {
        GenericParam::Lifetime(_) => quote!('__w),
        GenericParam::Type(syn::TypeParam { ident, .. })
        | GenericParam::Const(syn::ConstParam { ident, .. }) => quote!(#ident),
    });

    // Nested pairs, so that there can be any number of fields.
    let members: Vec<_> = data.fields.members().collect();
    let values: Vec<_> = (0..members.len()).map(|at| format_ident!("field_{at}")).collect();
    let pattern = values.iter().rfold(quote!(()), |rest, value| quote!((#value, #rest)));
    let types = data.fields.iter().map(|field| &field.ty);
    let tuple = types.rfold(quote!(()), |rest, field| quote!((#field, #rest)));
    let tuple = quote!(<#tuple as #engine::SystemParam>);

    Ok(quote! {
        #[automatically_derived]
        impl #parameters #engine::SystemParam for #name #arguments #bounds {
            // The fields' types may be private, so a public struct cannot name their states.
            type State = ::std::boxed::Box<dyn ::core::any::Any + ::core::marker::Send>;
            type Item<'__w> = #name<#(#item_arguments),*>;

            fn declare(needs: &mut #engine::Needs) {
                #tuple::declare(needs);
            }

            fn init(world: &mut #engine::World, origin: #engine::Origin) -> Self::State {
                ::std::boxed::Box::new(#tuple::init(world, origin))
            }

            fn update(state: &mut Self::State, world: &mut #engine::World, moment: #engine::Moment) {
                #tuple::update(state.downcast_mut().expect("made by `init`"), world, moment);
            }

            fn fetch<'__w>(
                state: &'__w mut Self::State,
                supply: &mut #engine::Supply<'_, '__w>,
            ) -> ::core::result::Result<Self::Item<'__w>, #engine::SystemError> {
                let #pattern = #tuple::fetch(state.downcast_mut().expect("made by `init`"), supply)?;
                ::core::result::Result::Ok(#name { #(#members: #values),* })
            }
        }
    })
}
