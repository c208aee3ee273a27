site_name: Kettle
site_url: !ENV SITE_URL
repo_url: https://example.com/kettle
edit_uri: edit/
theme:
  name: !ENV THEME
  font: false
  features: [content.action.edit, content.code.copy, navigation.footer, navigation.top]
markdown_extensions:
  - admonition
  - footnotes
  - toc: { permalink: true }
  - pymdownx.highlight: { anchor_linenums: true, pygments_lang_class: true }
  - pymdownx.superfences
  - pymdownx.tabbed: { alternate_style: true }
