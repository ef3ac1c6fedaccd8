{#- The variant keys in conda_build_config.yaml choose one build, and `this` is its row in builds.json.
    conda-build's first pass has no variant yet, and reads the default row. #}
{% set builds = load_file_data("builds.json", from_recipe_dir=True) %}
{% set key = [target_platform, origin] | join(" ") if origin is defined else builds.default %}
{% set this = builds.get(key, builds.unknown) %}
{#- Jinja cannot raise an error, but conda-build stops and prints the name of a missing template. #}
{% if this.refusal %}{% include this.refusal %}{% endif %}

{#- The optional key `revision` picks a later build number. #}
{% set number = range(*this.numbers)[revision | int] if revision else this.number %}

package:
  name: tensorsmith-cpu-level-split
  version: "{{ this.version }}"

source:
  - path: ../_shared  # for the licence
    folder: shared

build:
  number: {{ number }}

# One package for each value of cpu_name, so that the solver can tell what a machine can run. It is
# an output, because conda-build refuses a top-level package that this machine could not install.
outputs:
  - name: tensorsmith-cpu-level
    version: "{{ this.cpu_levels[cpu_name] | default(0) }}"
    build:
      number: {{ number }}
      string: {{ cpu_name }}_h{{ this.digest }}_{{ number }}
    requirements:
      {%- if cpu_name in this.kernels %}
      # pixi calls every CPU x86_64, so its manifest states the level as a kernel's version. That
      # is a constraint, because pixi checks a dependency against the real kernel.
      run:
        - __archspec 1.* x86_64
      run_constrained:
        - __linux =={{ this.kernels[cpu_name] }}
      {%- else %}
      run:
        - __archspec 1.* {{ cpu_name }}
      {%- endif %}

about:
  home: https://gitlab.com/x86-psABIs/x86-64-ABI
  license: Apache-2.0
  license_family: Apache
  license_file: shared/Apache-2.0.txt
  summary: Tells the solver whether the CPU has AVX2 (version 3) or AVX-512 (version 4)

extra:
  feedstock-name: tensorsmith-cpu-level
  recipe-maintainers:
    - tensorsmith
