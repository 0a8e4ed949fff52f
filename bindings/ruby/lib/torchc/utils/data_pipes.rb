# frozen_string_literal: true

module Torch
  module Utils
    module Data
      # Iterable datasets that chain.
      module DataPipes
        # A subclass defines `each`, and can name itself as a method of every pipe.
        class IterDataPipe < IterableDataset
          def self.functional_datapipe(name) = IterDataPipe.register_datapipe_as_function(name, self)

          def self.register_datapipe_as_function(name, pipe)
            raise Error, "the DataPipe function #{name} is already taken" if method_defined?(name, false)

            define_method(name) { |*arguments, **keywords, &block| pipe.new(self, *arguments, **keywords, &block) }
          end
        end

        # The items that the block accepts.
        class FilterIterDataPipe < IterDataPipe
          functional_datapipe :filter

          def initialize(source, &test)
            super()
            @source = source
            @test = test or raise ArgumentError, "filter needs a block"
          end

          def each
            return to_enum unless block_given?

            @source.each { |item| yield item if @test.call(item) }
          end
        end

        # Pipes that start a chain, or read files.
        module Iter
          # The items of any Enumerable.
          class IterableWrapper < IterDataPipe
            def initialize(iterable, deepcopy: true)
              super()
              @iterable = iterable
              @deepcopy = deepcopy
            end

            def each(&) = (@deepcopy ? Marshal.load(Marshal.dump(@iterable)) : @iterable).each(&)

            def length = @iterable.size
          end

          # The paths of the files in some folders whose names match one of `masks`, in sorted order.
          class FileLister < IterDataPipe
            functional_datapipe :list_files

            def initialize(root = ".", masks = "", recursive: false, abspath: false)
              super()
              @roots = root.is_a?(Enumerable) ? root : [root]
              @masks = Array(masks).reject(&:empty?)
              @pattern = recursive ? "**/*" : "*"
              @abspath = abspath
            end

            def each
              return to_enum unless block_given?

              @roots.each do |root|
                paths(root.to_s).each { |path| yield @abspath ? File.expand_path(path) : path if wanted?(path) }
              end
            end

            private

            def paths(root)
              return [root] unless File.stat(root).directory?

              Dir.glob(@pattern, File::FNM_DOTMATCH, base: root).map { |name| File.join(root, name) }
            end

            def wanted?(path)
              File.file?(path) && (@masks.empty? || @masks.any? { |mask| File.fnmatch?(mask, File.basename(path)) })
            end
          end

          # Each path with its open file.
          class FileOpener < IterDataPipe
            functional_datapipe :open_files
            MODES = { "r" => "r", "t" => "r", "rt" => "r", "b" => "rb", "rb" => "rb" }.freeze

            def initialize(source, mode: "r", encoding: nil)
              super()
              @source = source
              @mode = MODES.fetch(mode) { raise ArgumentError, "Invalid mode #{mode}" }
              raise ArgumentError, "binary mode doesn't take an encoding argument" if @mode == "rb" && encoding

              @encoding = encoding
            end

            def each
              return to_enum unless block_given?

              @source.each { |path| yield [path, File.open(path, @mode, encoding: @encoding)] }
            end
          end
        end
      end
    end
  end
end
