//! A kustomize source. Argo CD runs `kustomize edit` for each override, so these change the file's own settings.

use std::path::Path;

use super::Application;
use crate::base::diagnostic::Result;
use crate::base::rule_name::RuleName;
use crate::build::rendering::Rendering;
use crate::gitops::editing::{editable, is_on, text_at};
use crate::gitops::repositories::SourceTree;
use crate::gitops::work::{Attempt, Work, not_built};
use crate::kustomization::form::Form;
use crate::kustomization::transformers::ImageEntry;
use crate::kustomization::{Kustomization, invalid};
use crate::vfs::inputs::Input;
use crate::vfs::loader::Directory;
use crate::yaml::{Node, Text};

pub fn render(
    application: &Application<'_>,
    work: &Work<'_>,
    source: &Node,
    (tree, directory): (&SourceTree, &Directory),
) -> Attempt<Rendering> {
    let (document, file_name) = Kustomization::document(tree.loader(), directory, text_at(source, &["path"]).span)?;
    let mut edited = editable(&document, true);
    if let Some(overrides) = source.get("kustomize") {
        let expand = |value: &Node| application.with_environment(source, value);
        for key in ["namePrefix", "nameSuffix", "namespace"] {
            edited.override_field(key, overrides.get(key));
        }
        for image in overrides.items_at(&["images"]).iter() {
            set_image(&mut edited, &expand(image));
        }
        for entry in overrides.items_at(&["replicas"]) {
            let count = text_at(entry, &["count"]);
            let replicas = Node::map_of(
                [("name", text_at(entry, &["name"]).node()), ("count", Node::plain(count.text(), count.span))],
                entry.span,
            );
            edited.change_named("replicas", entry.text_at(&["name"]), |own| *own = replicas);
        }
        add_metadata(&mut edited, overrides, &expand)?;
        edited.append("patches", overrides.items_at(&["patches"]).iter().cloned());
        let is_wanted = |component: &&Node| {
            !edited.field_items("components").contains(component)
                && (!is_on(overrides, &["ignoreMissingComponents"])
                    || tree.loader().resolve(directory, Path::new(component.text())).is_ok())
        };
        let components: Vec<_> = overrides.items_at(&["components"]).iter().filter(is_wanted).cloned().collect();
        edited.append("components", components);
    }
    match tree.composer.run(&Kustomization::decode(&edited, directory.clone(), file_name)?, vec![]) {
        Err(fault) if fault.is(RuleName::Helm) && !tree.composer.options().runs_helm() => {
            work.member.unread.add(Input::Directory(directory.path.clone()));
            tree.recording_into(&work.member.unread).composer.trace(directory.clone());
            not_built("its kustomization has a Helm chart, which needs --enable-helm")
        }
        built => Ok(built?),
    }
}

/// `written` is `[NAME=]IMAGE[:TAG][@DIGEST]`, where `*` keeps what the file has.
fn set_image(edited: &mut Node, written: &Node) {
    let entries = ImageEntry::parts_of(written.text());
    edited.change_named("images", entries[0].1, |own| {
        let entry = |(key, text): (&'static str, &str)| match text {
            "" => None,
            "*" => Some((key, own.get(key)?.clone())),
            _ => Some((key, Node::string(text, written.span))),
        };
        *own = Node::map_of(entries.into_iter().filter_map(entry), written.span);
    });
}

fn add_metadata(edited: &mut Node, overrides: &Node, expand: &dyn Fn(&Node) -> Node) -> Result<()> {
    let pairs = |key, is_expanded: bool| -> Vec<(Text, Node)> {
        let value = |value: &Node| if is_expanded { expand(value) } else { Node::string(value.text(), value.span) };
        overrides.entries_at(&[key]).iter().map(|(name, written)| (name.clone(), value(written))).collect()
    };
    let labels = pairs("commonLabels", true);
    if is_on(overrides, &["labelWithoutSelector"]) && !labels.is_empty() {
        let templates = Node::plain(is_on(overrides, &["labelIncludeTemplates"]).to_string(), overrides.span);
        let entry = [("pairs", Node::map_of(labels, overrides.span)), ("includeTemplates", templates)];
        edited.append("labels", [Node::map_of(entry, overrides.span)]);
    } else {
        add_pairs(edited, "commonLabels", labels, overrides, "forceCommonLabels")?;
    }
    let annotations = pairs("commonAnnotations", is_on(overrides, &["commonAnnotationsEnvsubst"]));
    add_pairs(edited, "commonAnnotations", annotations, overrides, "forceCommonAnnotations")
}

fn add_pairs(edited: &mut Node, key: &str, pairs: Vec<(Text, Node)>, overrides: &Node, force: &str) -> Result<()> {
    let mut all = edited.field(key).and_then(Node::as_map).cloned().unwrap_or_default();
    for (name, value) in pairs {
        let span = value.span;
        if let Some(own) = all.insert(name.clone(), value)
            && !is_on(overrides, &[force])
        {
            return Err(invalid(span, format!("the kustomization has \"{name}\" under {key} already"))
                .related(own.span, "it is set here")
                .hint(format!("remove one, or set `{force}: true`")));
        }
    }
    edited.override_field(key, Some(&Node::map(all, overrides.span)));
    Ok(())
}
