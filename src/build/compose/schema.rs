//! The `openapi` field. As in kustomize, a build has one schema: the first that it meets.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::build::context::Context;
use crate::k8s::CustomSchema;
use crate::kustomization::OpenApi;
use crate::yaml::parse;

pub fn choose(
    context: Context<'_>,
    in_force: Option<CustomSchema>,
    declared: Option<&OpenApi>,
) -> Result<Option<CustomSchema>> {
    let (own, span) = match declared {
        None => return Ok(in_force),
        Some(OpenApi::Version(span)) => (CustomSchema::empty(*span), *span),
        Some(OpenApi::Path(path)) => (CustomSchema::new(parse::document(&*context.source(path)?)?)?, path.span),
    };
    if let Some(first) = in_force.as_ref().filter(|first| !first.defines_all_of(&own)) {
        let warning = Diagnostic::warning(
            RuleName::InvalidField,
            span,
            "this schema is ignored, because the build has one already",
        );
        context.warn(
            warning.related(first.span(), "this is the one in force").hint("put all the definitions in that one"),
        );
    }
    Ok(in_force.or(Some(own)))
}
