//! The derives of components, events and resources, which also describe a type's fields.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Attribute, Data, DeriveInput, Field, LitInt, LitStr, Member, Result, ext::IdentExt};

#[derive(Clone, Copy)]
pub enum Role {
    Component,
    Event,
    Resource,
}

pub fn expand(input: &DeriveInput, engine: &TokenStream, role: Role) -> Result<TokenStream> {
    let name = &input.ident;
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let bounds: Vec<_> = bounds.iter().flat_map(|clause| &clause.predicates).collect();
    let shareable = quote!(::core::marker::Send + ::core::marker::Sync + 'static);
    let (marker, register) = match role {
        Role::Component => (Some((quote!(Component), shareable)), quote!(register_component)),
        Role::Event => {
            let needs = quote!(::core::clone::Clone + #shareable);
            (Some((quote!(Event), needs)), quote!(register_event))
        }
        Role::Resource => (None, quote!(register_resource)),
    };
    let marker = marker.map(|(marker, needs)| {
        quote! {
            #[automatically_derived]
            impl #parameters #engine::#marker for #name #arguments
            where #(#bounds,)* Self: #needs {}
        }
    });

    let described = start_description(input, engine)?;
    let (members, types): (Vec<_>, Vec<_>) =
        listed_fields(input)?.into_iter().map(|(member, field)| (member, &field.ty)).unzip();
    let names = members.iter().map(|member| match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    });
    // A bound that does not hold is an error, unless it is under a `for`. So a type that cannot be
    // saved compiles, and merely cannot be registered.
    Ok(quote! {
        #marker

        #[automatically_derived]
        impl #parameters #engine::Register for #name #arguments
        where
            #(#bounds,)*
            for<'__any> Self: #engine::Saved,
            #(for<'__any> #types: #engine::Serialize + 'static,)*
        {
            #[inline]
            fn register(
                world: &mut #engine::World,
            ) -> ::core::result::Result<(), #engine::RegistryError> {
                world.#register(#described #(.field(
                    #names,
                    |value: &Self| &value.#members,
                    |value: &mut Self| &mut value.#members,
                ))*)
            }
        }
    })
}

/// A `Description` with the type's name and version.
fn start_description(input: &DeriveInput, engine: &TokenStream) -> Result<TokenStream> {
    let mut name = match input.generics.params.is_empty() {
        true => input.ident.unraw().to_string().to_token_stream(),
        false => quote!(#engine::plain_name(::core::any::type_name::<Self>())),
    };
    let mut version = 0u32;
    for attribute in named(&input.attrs, "tierra") {
        attribute.parse_nested_meta(|option| {
            if option.path.is_ident("name") {
                name = option.value()?.parse::<LitStr>()?.to_token_stream();
            } else if option.path.is_ident("version") {
                version = option.value()?.parse::<LitInt>()?.base10_parse()?;
            } else {
                return Err(option.error("expected `name = \"…\"` or `version = …`"));
            }
            Ok(())
        })?;
    }
    Ok(quote!(#engine::Description::<Self>::new(#name).version(#version)))
}

/// The fields that paths may address. An enum has none.
fn listed_fields(input: &DeriveInput) -> Result<Vec<(Member, &Field)>> {
    let Data::Struct(data) = &input.data else { return Ok(Vec::new()) };
    // The fields of a packed struct cannot be borrowed.
    if mentions(&input.attrs, "repr", &["packed"]) {
        return Ok(Vec::new());
    }
    let mut listed = Vec::new();
    for (member, field) in data.fields.members().zip(&data.fields) {
        let own_way = ["skip", "skip_serializing", "with", "serialize_with"];
        let mut is_skipped = mentions(&field.attrs, "serde", &own_way);
        for attribute in named(&field.attrs, "tierra") {
            attribute.parse_nested_meta(|option| {
                is_skipped = true;
                option.path.is_ident("skip").then_some(()).ok_or(option.error("expected `skip`"))
            })?;
        }
        listed.extend((!is_skipped).then_some((member, field)));
    }
    Ok(listed)
}

fn named<'a>(attributes: &'a [Attribute], name: &str) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(move |attribute| attribute.path().is_ident(name))
}

/// Whether an attribute of this name has one of `options`.
fn mentions(attributes: &[Attribute], name: &str, options: &[&str]) -> bool {
    let lists = named(attributes, name).filter_map(|attribute| attribute.meta.require_list().ok());
    lists.flat_map(|list| list.tokens.clone()).any(|token| {
        matches!(token, TokenTree::Ident(word) if options.iter().any(|option| word == option))
    })
}
