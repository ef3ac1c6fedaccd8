{% set builds = load_file_data("builds.json", from_recipe_dir=True) %}
{% set key = [target_platform, tf, origin] | join(" ") if origin is defined else builds.default %}
{% set this = builds.get(key, builds.unknown) %}
{% set number = range(*this.numbers)[revision | int] if revision else this.number %}
{% set string = this.label ~ "_h" ~ this.digest ~ "_" ~ number %}

package:
  name: ingot-split
  version: "{{ tf }}"

build:
  number: {{ number }}

outputs:
  - name: ingot
    build:
      number: {{ number }}
      string: {{ string }}
    requirements:
      run:
        - ore =={{ tf }} {{ string }}
  - name: ore
    script: install.sh
    build:
      number: {{ number }}
      string: {{ string }}
