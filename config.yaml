# Every setting. Override any of them with `--config name=value` or `--configfile mine.yaml`.
# [paper] marks a value that Chen, Sidky and Ferguson (2019) give. We chose the others.

seed: 0          # the beltway walk, the networks and the MSM; never the simulation
device: auto     # auto: a GPU if there is one. gpu: stop if there is none. cpu: never use one.
hidden: [50, 50] # tanh layers of the SRV, and of each half of the TAE [paper]

# Your own files. With any dataset here, the workflow analyses those and not the paper.
datasets: {}
#  peptide:
#    trajectories: runs/*.xtc      # a pattern or a list; each file is its own trajectory
#    topology: peptide.pdb         # for coordinates
#    features: backbone_torsions   # for a table: column names or patterns
#    function_files: [ref.pdb]     # what a `function` feature reads or imports
#    lag: 500 ps                   # or "5 frames"
#    frame_spacing: 100 ps         # only where the files do not say
#    models: [srv, tae, tica, msm]
#    modes: 3
#    angles: auto                  # or degrees, radians, none: for columns that no header explains
#    clock: auto                   # ignore: the files' times are wrong
#    bias: {column: opes.bias, temperature: 300} # reweights; none: the columns are no bias
#    system: full.gro              # numbers the atoms of exports, if the topology is only a part
#    units: {"d_*": angstrom}      # of table columns, for exports: nm, angstrom, radians, degrees, none
#    label_prefix: a_              # of the PLUMED labels, so that two exports can share an input
#    model: null                   # a stored model.npz to apply, in place of training
#    check_input: true             # with model; false accepts any range, and a changed function

# The Washington beltway. Its published numbers are judged only at these two values.
beltway_steps: 5000000 # [paper]
beltway_lag: 3000      # steps [paper]

# Alanine dipeptide: analysis
alanine_lag: 20 ps # of the networks and the MSM
r0: 1              # the ring's radius in Eqs. 18 and 19
delta_r: 0.02      # its growth per radian of the hidden angle
msm_states: 200    # k-means states, here on the sines and cosines of φ and ψ; your datasets use it too

# The distributional autoencoder's experiments
dpa_seeds: 25 # of each model's path on Müller-Brown, as in Leban (2025)

# The metadynamics example. It simulates with the protocol of the trajectory that it learns from.
metadynamics_length: 30 ns # of each biased run

# Alanine dipeptide: where the trajectory comes from
#   archive   the run kept in results/reference: implicit solvent, not the paper's water
#   implicit_archive   that run, even where results/reference/trajectory holds one in water
#   paper, fast, implicit   a new simulation with that protocol, below
#   mdshare   750 ns of public explicit-water data
md: archive
md_length: 2 us      # of each replica, over all its copies [paper]; of a stored run, the most read
md_replicas: 1       # independent simulations
md_copies: 1         # solutes in one box of water, 1 or a multiple of 4; they share md_length
md_seed: 0           # another value starts a separate run
archive_folder: null # made by `snakemake archive`: md=archive reads it; a run continues it or joins it
mdshare_file: null   # with md=mdshare: a local .npz or .npy of φ, ψ in radians, 1 ps apart

# How a simulation is scheduled. None of these starts a separate run.
md_checkpoint_interval: 60 s # of wall-clock time: the most that a kill can cost
md_time_limit: null          # such as "9 min": simulate for that long, then use the frames so far
md_job_length: 50 ns         # simulated by one job
md_ns_per_day: 300           # the slowest speed to expect on a cluster; sets a job's time limit
md_replicas_per_gpu: 1       # replicas that one job runs at once
md_threads: 8                # for each replica in water on a CPU; never more than --cores

# The physics. Changing anything in a protocol starts a separate run and keeps the old one.
# All constrain the bonds to hydrogen and keep only the solute's 22 atoms.
protocols:
  # The paper's simulation: about 2,600 atoms. A day or more on a GPU, months on a CPU.
  paper:
    force_field: [amber99sbildn.xml, tip3p.xml] # [paper]
    temperature_k: 300   # [paper]
    thermostat: andersen # [paper]
    coupling_per_ps: 1   # the collision rate, or the friction of langevin
    time_step: 2 fs
    hydrogen_mass: null  # daltons; null leaves masses alone
    frame_spacing: 2 ps  # [paper]
    equilibration: 20 ps # after minimisation; not kept
    water:
      box_nm: 3.0
      cutoff_nm: 1.4       # [paper]
      switch_nm: 1.2       # where the Lennard-Jones switch starts
      pme_spacing_nm: 0.12 # [paper]
      pressure_bar: 1      # Monte Carlo barostat [paper, which also says 1 atm]
      barostat_steps: 25   # between its moves
  # The same force field in a small box, with heavy hydrogens and twice the time step.
  fast:
    force_field: [amber99sbildn.xml, tip3p.xml]
    temperature_k: 300
    thermostat: langevin
    coupling_per_ps: 1
    time_step: 4 fs
    hydrogen_mass: 3
    frame_spacing: 2 ps
    equilibration: 40 ps
    water:
      box_nm: 2.1
      cutoff_nm: 0.9
      switch_nm: null
      pme_spacing_nm: 0.12
      pressure_bar: 1
      barostat_steps: 100
  # Generalized Born (OBC) in place of water: microseconds on a CPU. It shows the paper's effect,
  # but not its timescales.
  implicit:
    force_field: [amber99sbildn.xml, amber99_obc.xml]
    temperature_k: 300
    thermostat: langevin
    coupling_per_ps: 1
    time_step: 4 fs
    hydrogen_mass: 3
    frame_spacing: 2 ps
    equilibration: 200 ps
    water: null
