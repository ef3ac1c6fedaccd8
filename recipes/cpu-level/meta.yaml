{% import "shared/this.j2" as this %}

package:
  name: tensorsmith-cpu-level-split
  version: "{{ this.pins.version }}"

build:
  number: {{ this.number }}

# One package for each CPU's name, so that the solver can tell what a machine can run. It is an
# output, because conda-build refuses a top-level package that this machine could not install.
outputs:
  - name: tensorsmith-cpu-level
    version: "{{ this.pins.cpu_levels.get(cpu_name, 0) }}"
    build:
      number: {{ this.number }}
      string: {{ cpu_name }}_h{{ this.digest }}_{{ this.number }}
    requirements:
      {%- if cpu_name in this.pins.kernels %}
      {#- pixi calls every CPU x86_64, so its manifest states the level as a kernel's version. That
          is a constraint, because pixi checks a dependency against the real kernel. #}
      run:
        - __archspec 1.* x86_64
      run_constrained:
        - __linux =={{ this.pins.kernels.get(cpu_name) }}
      {%- else %}
      run:
        - __archspec 1.* {{ cpu_name }}
      {%- endif %}

about:
  home: https://gitlab.com/x86-psABIs/x86-64-ABI
  license: Apache-2.0
  license_family: Apache
  license_file: LICENSE
  summary: Tells the solver whether the CPU has AVX2 (version 3) or AVX-512 (version 4)

extra:
  feedstock-name: tensorsmith-cpu-level
  recipe-maintainers:
    - tensorsmith
  install: ""
  # conda-build varies only the keys that a recipe spells out.
  variant: {{ origin }} {{ revision }}
