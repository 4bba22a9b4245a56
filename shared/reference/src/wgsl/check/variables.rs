//! Variables at module scope, and what each address space can hold.

use super::{Checker, Item};
use crate::error::{Result, reject};
use crate::wgsl::tree::Global;
use crate::wgsl::types::{Access, Footprint, Space, Ty, View};
use kerf_model::{Slot, Span};
use wgsl_parse::syntax::{Declaration, DeclarationKind};

impl Checker<'_> {
    pub(super) fn declare_global(&mut self, declaration: &Declaration, span: Span) -> Result<Item> {
        self.allow_attributes(&declaration.attributes, &["group", "binding"], "a variable")?;
        let (store, initializer) = self.type_and_initializer(declaration, span)?;
        let (space, access) = match declaration.kind {
            DeclarationKind::Var(Some((Space::Function, _))) => {
                reject!(span, "`var<function>` can only be declared in a function")
            }
            DeclarationKind::Var(Some(_)) if store.is_handle() => {
                reject!(span, "a texture or sampler takes no address space")
            }
            DeclarationKind::Var(Some(given)) => given,
            _ if store.is_handle() => (Space::Handle, None),
            _ => reject!(span, "a variable outside a function needs an address space, such as `var<private>`"),
        };
        let view = self.view(space, store, access, span)?;
        let facts = self.module.types.facts(store);
        if facts.footprint == Footprint::Runtime && space != Space::Storage {
            reject!(span, "only a `storage` variable can be runtime-sized");
        }
        match initializer {
            Some(value) if space == Space::Private => self.require_override_time(value)?,
            Some(_) => reject!(span, "a `{space}` variable cannot have an initializer"),
            None => {}
        }
        let (group, binding) = (
            self.attribute_number(&declaration.attributes, "group")?,
            self.attribute_number(&declaration.attributes, "binding")?,
        );
        let slot = match (matches!(space, Space::Uniform | Space::Storage | Space::Handle), group, binding) {
            (true, Some((group, _)), Some((binding, _))) => Some(Slot { group, binding }),
            (true, ..) => reject!(span, "`{}` needs both `@group` and `@binding`", declaration.ident),
            (false, None, None) => None,
            (false, ..) => reject!(span, "a `{space}` variable cannot have `@group` or `@binding`"),
        };
        self.module.globals.push(Global { name: declaration.ident.name().clone(), span, view, slot, initializer });
        Ok(Item::Global(self.module.globals.len() - 1))
    }

    /// Checks that memory in `space` can hold `store` with that access.
    pub(super) fn view(&mut self, space: Space, store: Ty, access: Option<Access>, span: Span) -> Result<View> {
        let writable = match access {
            Some(_) if space != Space::Storage => {
                reject!(span, "only the `storage` address space takes an access mode")
            }
            Some(Access::Write | Access::Atomic) => reject!(span, "`storage` memory is either `read` or `read_write`"),
            _ => access.unwrap_or(space.default_access_mode()) == Access::ReadWrite,
        };
        let facts = self.module.types.facts(store);
        let is_buffer = matches!(store, Ty::Buffer(_));
        let fault = match space {
            Space::Handle => None,
            _ if !facts.plain && !is_buffer => Some("it cannot be stored"),
            Space::Workgroup => None,
            _ if facts.footprint == Footprint::Override => Some("its length is an override"),
            Space::Uniform | Space::Storage | Space::Immediate if !facts.host_shareable => {
                Some("it is not host-shareable")
            }
            Space::Storage if facts.has_atomic && !writable => Some("atomics need `read_write` access"),
            Space::Storage => None,
            _ if facts.has_atomic => Some("it holds an atomic"),
            Space::Uniform => None,
            _ if !facts.is_constructible() => Some("it is not constructible"),
            _ => None,
        };
        if let Some(fault) = fault {
            reject!(span, "`{}` cannot be in the `{space}` address space: {fault}", self.name(store));
        }
        match space {
            Space::Immediate if facts.has_array => {
                self.breach(span, "an `immediate` variable cannot hold an array".into())
            }
            Space::Immediate => self.uses_extension("immediate_address_space"),
            Space::Uniform => self.check_uniform_layout(store, span),
            _ => {}
        }
        Ok(View { space, store, writable })
    }

    /// The stricter layout holds for compilers without an extension, and so is no more than a breach.
    fn check_uniform_layout(&mut self, store: Ty, span: Span) {
        const EXTENSION: &str = "uniform_buffer_standard_layout";
        if let Some(fault) = self.uniform_layout_fault(store) {
            if !self.required.contains(&EXTENSION) {
                self.breach(span, format!("in a uniform buffer {fault}, unless the compiler has `{EXTENSION}`"));
            }
            self.uses_extension(EXTENSION);
        }
    }

    /// Each type is looked at once, so a fault is found only for the first variable that has it.
    fn uniform_layout_fault(&mut self, store: Ty) -> Option<String> {
        let types = &self.module.types;
        let mut pending = vec![store];
        while let Some(ty) = pending.pop() {
            match ty {
                _ if !self.fit_for_uniform.insert(ty) => {}
                Ty::Array(id) if !types[id].stride.is_multiple_of(16) => {
                    return Some(format!(
                        "the stride of `{}` must be a multiple of 16, not {}",
                        types.name(ty),
                        types[id].stride
                    ));
                }
                Ty::Array(id) => pending.push(types[id].element),
                Ty::Struct(id) => {
                    let mut free_from = 0;
                    for member in &types[id].members {
                        let (offset, part) = (u64::from(member.part.offset), member.part.ty);
                        if offset < free_from
                            || (matches!(part, Ty::Array(_) | Ty::Struct(_)) && !offset.is_multiple_of(16))
                        {
                            return Some(format!(
                                "`{}.{}` must start at a multiple of 16, not at {offset}",
                                types[id].name, member.name
                            ));
                        }
                        if let Ty::Struct(_) = part {
                            free_from = offset + types.facts(part).size.next_multiple_of(16);
                        }
                        pending.push(part);
                    }
                }
                _ => {}
            }
        }
        None
    }
}
