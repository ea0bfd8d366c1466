from ragsynth.cli import main

main()
