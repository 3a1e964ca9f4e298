//! `render.yaml`, but for its sites.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::{Value, json};

use super::sites::{self, Site};
use crate::analysis::check::{Apply, adjustable_rules};
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::rule_name::RuleName;
use crate::base::{paths, suggest};
use crate::build::helm::HelmOptions;
use crate::build::options::Options;
use crate::gitops::{DESTINATION_KEYS, Destinations};
use crate::k8s::api::KubeVersion;
use crate::kustomization::{Fields, Reader, invalid};
use crate::vfs::loader::{Directory, Loader, PROJECT_FILE};
use crate::vfs::remote::Mapping;
use crate::yaml::{Node, Spanned, parse};

const KEYS: [&str; 9] =
    ["sites", "options", "exclude", "crds", "schemas", "policies", "rules", "sources", "destinations"];
const OPTIONS: [&str; 6] = ["enableHelm", "legacyVars", "mergeCustomLists", "kubeVersion", "nodePortRange", "apply"];
const LEVELS: [&str; 3] = ["off", "warning", "error"];

/// All that a project's `render.yaml` says.
#[derive(Default)]
pub struct Settings {
    pub sites: Vec<Site>,
    pub options: ProjectOptions,
    pub exclude: Option<Gitignore>,
    /// The file as it was read, for the lines of its keys.
    pub written: Option<Node>,
    pub crds: Vec<Spanned<PathBuf>>,
    /// As they are written. A path starts at the root.
    pub schemas: Vec<Spanned>,
    pub policies: Vec<Spanned<PathBuf>>,
    /// `None` switches a rule off.
    pub rules: Vec<(&'static str, Option<Severity>)>,
    pub sources: Vec<(String, PathBuf)>,
    pub destinations: Destinations,
}

/// The `options` of the file or of one site.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProjectOptions {
    pub enable_helm: Option<bool>,
    pub legacy_vars: Option<bool>,
    pub merge_custom_lists: Option<bool>,
    pub kube_version: Option<KubeVersion>,
    pub node_port_range: Option<RangeInclusive<u16>>,
    pub apply: Option<Apply>,
}

/// The options that change what is built.
pub(super) type Switches = (Option<bool>, [bool; 2], Option<KubeVersion>);

/// Reads a range like `30000-32767`, or says what was expected.
pub fn node_port_range(text: &str) -> std::result::Result<RangeInclusive<u16>, &'static str> {
    let range =
        text.split_once('-').and_then(|(first, last)| Some(first.trim().parse().ok()?..=last.trim().parse().ok()?));
    range.filter(|range| !range.is_empty()).ok_or("expected two ports, the lower one first, as in 30000-32767")
}

impl ProjectOptions {
    pub(super) fn decode(holder: Fields<'_>) -> Result<Self> {
        let forbidden = ["enableExec", "enableAlphaPlugins", "helmCommand"];
        if let Some((key, value)) = holder
            .get("options")
            .iter()
            .flat_map(|options| options.entries())
            .find(|(key, _)| forbidden.contains(&key.as_str()))
        {
            return Err(Diagnostic::error(
                RuleName::UnknownField,
                value.span,
                format!("\"{key}\" cannot be set in {PROJECT_FILE}"),
            )
            .hint("a pull request can edit this file, so pass it as a flag"));
        }
        let Some(options) = holder.map("options", &OPTIONS)? else { return Ok(Self::default()) };
        let flag = |key| options.get(key).map(|_| options.flag(key).map(|flag| flag.value)).transpose();
        fn parsed<T, E: std::fmt::Display>(
            options: Fields<'_>,
            key: &str,
            parse: impl Fn(&str) -> std::result::Result<T, E>,
        ) -> Result<Option<T>> {
            options
                .get(key)
                .map(|value| parse(value.text()).map_err(|error| invalid(value.span, format!("`{key}`: {error}"))))
                .transpose()
        }
        Ok(Self {
            enable_helm: flag("enableHelm")?,
            legacy_vars: flag("legacyVars")?,
            merge_custom_lists: flag("mergeCustomLists")?,
            kube_version: parsed(options, "kubeVersion", str::parse)?,
            node_port_range: parsed(options, "nodePortRange", node_port_range)?,
            apply: parsed(options, "apply", str::parse)?,
        })
    }

    /// These, and `others` where these say nothing.
    pub fn or(&self, others: &Self) -> Self {
        Self {
            enable_helm: self.enable_helm.or(others.enable_helm),
            legacy_vars: self.legacy_vars.or(others.legacy_vars),
            merge_custom_lists: self.merge_custom_lists.or(others.merge_custom_lists),
            kube_version: self.kube_version.or(others.kube_version),
            node_port_range: self.node_port_range.clone().or(others.node_port_range.clone()),
            apply: self.apply.or(others.apply),
        }
    }

    /// Those that change what is built.
    pub(super) fn switches(&self) -> Switches {
        (
            self.enable_helm,
            [self.legacy_vars, self.merge_custom_lists].map(|switch| switch == Some(true)),
            self.kube_version,
        )
    }
}

impl Settings {
    /// `chosen` are the `options` of the file or of a site.
    pub(super) fn added_to(&self, given: &Options, chosen: &ProjectOptions) -> Options {
        let of_cluster = chosen.kube_version.filter(|_| given.uses_cache);
        Options {
            helm: HelmOptions { cluster_version: given.helm.cluster_version.or(of_cluster), ..given.helm.clone() },
            enable_helm: given.enable_helm.or(chosen.enable_helm),
            legacy_vars: given.legacy_vars || chosen.legacy_vars == Some(true),
            merge_custom_lists: given.merge_custom_lists || chosen.merge_custom_lists == Some(true),
            sources: Mapping::of(&self.sources),
            ..given.clone()
        }
    }

    /// All is at its default if `root` has no such file.
    pub fn read(loader: &Loader, root: &Path) -> Result<Self> {
        let file = root.join(PROJECT_FILE);
        if !loader.exists(&file) {
            return Ok(Self::default());
        }
        let path = loader.resolve(&Directory::local(root.to_owned()), &file).map_or(file, |(path, _)| path);
        let document = parse::document(&*loader.source_at(&path)?)?;
        let fields = Reader::Strict.fields(&document, PROJECT_FILE, &KEYS)?;
        let from_root = |path: &str| {
            let path = paths::clean(&root.join(path));
            loader.resolve(&Directory::local(root.to_owned()), &path).map_or(path, |(path, _)| path)
        };
        let paths = |key| -> Result<Vec<_>> {
            Ok(fields
                .strings(key)?
                .iter()
                .map(|path| Spanned { value: from_root(path.text()), span: path.span })
                .collect())
        };
        let settings = Self {
            sites: sites::decode(fields, root)?,
            options: ProjectOptions::decode(fields)?,
            exclude: patterns(root, &fields.strings("exclude")?)?,
            written: Some(document.clone()),
            crds: paths("crds")?,
            schemas: fields.strings("schemas")?,
            policies: paths("policies")?,
            rules: levels(fields)?,
            destinations: Destinations::decode(fields)?,
            sources: fields
                .pairs("sources")?
                .iter()
                .map(|(source, path)| (source.to_string(), from_root(path.text())))
                .collect(),
        };
        for (_, checkout) in settings.sources.iter() {
            loader.admit_tracked(checkout);
        }
        Ok(settings)
    }
}

fn patterns(root: &Path, written: &[Spanned]) -> Result<Option<Gitignore>> {
    let Some(first) = written.first() else { return Ok(None) };
    let mut builder = GitignoreBuilder::new(root);
    let refuse = |pattern: &Spanned, error| invalid(pattern.span, format!("this is no valid pattern: {error}"));
    for pattern in written {
        let text = pattern.text().strip_prefix("./").map_or(pattern.text().to_owned(), |inside| format!("/{inside}"));
        builder.add_line(None, &text).map_err(|error| refuse(pattern, error))?;
    }
    builder.build().map(Some).map_err(|error| refuse(first, error))
}

fn levels(fields: Fields<'_>) -> Result<Vec<(&'static str, Option<Severity>)>> {
    let names = adjustable_rules();
    let Some(rules) = fields.map("rules", &names)? else { return Ok(vec![]) };
    let given = names.iter().filter_map(|&rule| Some((rule, rules.get(rule)?)));
    let level = |(rule, level): (&'static str, &Node)| match level.text() {
        // A tool that reads YAML 1.1 and writes it again turns `off` into `false`.
        "off" | "false" => Ok((rule, None)),
        "warning" => Ok((rule, Some(Severity::Warning))),
        "error" => Ok((rule, Some(Severity::Error))),
        other => Err(invalid(level.span, format!("the level of a rule cannot be \"{other}\""))
            .hint(suggest::one_of(other, &LEVELS))),
    };
    given.map(level).collect()
}

/// The JSON Schema of `render.yaml`.
pub fn schema() -> String {
    let text = |description: &str| json!({"type": "string", "description": description});
    let texts = |description: &str| json!({"type": "array", "items": {"type": "string"}, "description": description});
    let flag = |description: &str| json!({"type": "boolean", "description": description});
    let map_of = |values: Value, description: &str| json!({"type": "object", "additionalProperties": values, "description": description});
    fn object<'k>(keys: impl IntoIterator<Item = &'k str>, values: impl IntoIterator<Item = Value>) -> Value {
        let properties: serde_json::Map<_, _> = keys.into_iter().map(str::to_owned).zip(values).collect();
        json!({"type": ["object", "null"], "properties": properties, "additionalProperties": false})
    }
    let options = object(
        OPTIONS,
        [
            flag("As --enable-helm, or --enable-helm=false"),
            flag("As --legacy-vars"),
            flag("As --merge-custom-lists"),
            json!({"type": ["string", "number"], "description": "As --kube-version"}),
            json!({"type": "string", "pattern": "^[0-9]+ *- *[0-9]+$", "description": "As --node-port-range"}),
            json!({"enum": Apply::NAMES, "description": "As --apply"}),
        ],
    );
    let mut destination = object(
        DESTINATION_KEYS,
        [
            text("Its name in Argo CD"),
            text("The URL of its API server"),
            map_of(json!({"type": "string"}), "The labels of its Secret"),
            map_of(json!({"type": "string"}), "The annotations of its Secret"),
        ],
    );
    destination["required"] = json!(["name"]);
    let destinations =
        json!({"type": "array", "items": destination, "description": "Clusters that Argo CD knows and git does not"});
    let site = object(
        sites::KEYS,
        [
            texts("Names or paths of bases"),
            texts("Names or paths of overlays, applied in order"),
            text("The file or directory that holds the committed output"),
            text("In place of bases: the directory or file that Flux or Argo CD starts from"),
            map_of(json!({"type": "string"}), "Stand-ins for the Flux variables that git does not hold"),
            options.clone(),
            destinations.clone(),
        ],
    );
    let mut schema = object(
        KEYS,
        [
            map_of(site, "What to render, by name"),
            options,
            texts("Patterns, as in .gitignore, for what searches leave out"),
            texts("As --crds"),
            texts("As --schemas"),
            texts("As --policies"),
            object(adjustable_rules(), std::iter::repeat(json!({"enum": LEVELS}))),
            map_of(json!({"type": "string"}), "A source's URL or KIND/NAME, and where it is checked out"),
            destinations,
        ],
    );
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = PROJECT_FILE.into();
    crate::yaml::json::pretty(&schema) + "\n"
}
