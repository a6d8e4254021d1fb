from dagster_hitherto.cli import main

if __name__ == "__main__":
    main()
